local shared_memory = {}
for _, name in ipairs { "number", "row_ends", "terminate", "sum_list", "count_children" } do
  for _, form in ipairs {
    "in checked mode passes %s",
    "in checked mode reports the faulty twin of %s",
    "with --no-sanitize passes %s",
  } do
    shared_memory[#shared_memory + 1] = "the gallery of bugs " .. form:format(name)
  end
end

return {
  { reason = "no shared virtual memory", specs = shared_memory },
  {
    reason = "a struct argument crashes the process if a loop reads its array",
    bug = "struct_argument",
    specs = { "the sanitizer passes a kernel with a struct argument" },
  },
}
