std = "lua54"
max_line_length = 120
self = false
files["spec"] = { std = "+busted" }
files["**/*_spec.lua"] = { std = "+busted" }
files["types"] = { unused = false, unused_args = false, max_line_length = false }
