--- Written by `./dev reference`, from types/clua. tools/signatures.lua describes the entries.
-- luacheck: no max line length
-- stylua: ignore start
local S = {}
S[1] = { kinds = "table", list = true }
S[2] = { kinds = "number" }
S[3] = { kinds = "number|table", list = true }
S[4] = { kinds = "queue" }
S[5] = { kinds = "event|table", list = true }
S[6] = { kinds = "number|table", mixed = true, options = { group = S[3], offset = S[3], queue = S[4], svm = S[1], wait = S[5] } }
S[7] = { kinds = "table", options = { arguments = S[1], atol = S[2], range = S[6], reference_range = S[6], rtol = S[2], ulp = S[2] } }
S[8] = { "reference", "candidate", "options", rules = { [3] = S[7] } }
S[9] = { kinds = "table", options = { atol = S[2], rtol = S[2], ulp = S[2] } }
S[10] = { "expected", "actual", "options", rules = { [3] = S[9] } }
S[11] = { kinds = "boolean" }
S[12] = { kinds = "number|table", options = { descending = S[11] } }
S[13] = { kinds = "table", options = { descending = S[11] } }
S[14] = { "a", "axis", "options", rules = { [2] = S[12], [3] = S[13] } }
S[15] = { list = true }
S[16] = { "array", "index", "value", rules = { [2] = S[15] } }
S[17] = { "array", "index", "expected", "value", rules = { [2] = S[15] } }
S[18] = { "array", "index", rules = { [2] = S[15] } }
S[19] = { kinds = "table", options = { bytes = S[2], flops = S[2], runs = S[2], seconds = S[2], warmup = S[2] } }
S[20] = { "action", "options", rules = { [2] = S[19] } }
S[21] = { kinds = "string" }
S[22] = { kinds = "table", options = { access = S[21], host = S[21] } }
S[23] = { "contents", "options", rules = { [2] = S[22] } }
S[24] = { kinds = "array" }
S[25] = { kinds = "table", options = { out = S[24] } }
S[26] = { "re", "im", "options", rules = { [3] = S[25] } }
S[27] = { "arrays", "axis", rules = { [1] = S[15] } }
S[28] = { kinds = "string|number|device" }
S[29] = { kinds = "table", options = { device = S[28], memory_limit = S[2], precision = S[21] } }
S[30] = { "options", rules = { [1] = S[29] } }
S[31] = { "a", "b", rules = { [1] = S[15], [2] = S[15] } }
S[32] = { "shape", "type", rules = { [1] = S[15] } }
S[33] = { "array", "axes", rules = { [2] = S[15] } }
S[34] = { kinds = "function" }
S[35] = { kinds = "table" }
S[36] = { kinds = "number|table|function", mixed = true, options = { group = S[3], offset = S[3], queue = S[4], svm = S[1], wait = S[5] } }
S[37] = { kinds = "kernel|lua_kernel|function" }
S[38] = { kinds = "table", options = { atol = S[2], cases = S[2], group = S[3], holds = S[34], inputs = S[35], max_size = S[2], min_size = S[2], range = S[36], reference = S[37], rtol = S[2], seed = S[2], ulp = S[2] } }
S[39] = { "kernel", "options", rules = { [2] = S[38] } }
S[40] = { "shape", "value", "type", rules = { [1] = S[15] } }
S[41] = { kinds = "table", options = { range = S[1] } }
S[42] = { "array", "bins", "options", rules = { [2] = S[15], [3] = S[41] } }
S[43] = { kinds = "array|table|string", list = true, options = { access = S[21], channel_type = S[21], depth = S[2], height = S[2], kind = S[21], layers = S[2], order = S[21], width = S[2] } }
S[44] = { kinds = "table", options = { access = S[21], channel_type = S[21], kind = S[21], order = S[21] } }
S[45] = { "source", "options", rules = { [1] = S[43], [2] = S[44] } }
S[46] = { kinds = "table", options = { access = S[21], kind = S[21] } }
S[47] = { "options", rules = { [1] = S[46] } }
S[48] = { kinds = "number|table", list = true, options = { length = S[2] } }
S[49] = { kinds = "table", options = { length = S[2] } }
S[50] = { "array", "axes", "options", rules = { [2] = S[48], [3] = S[49] } }
S[51] = { kinds = "table", options = { name = S[21], precision = S[21], unchecked = S[11] } }
S[52] = { "body", "options", rules = { [2] = S[51] } }
S[53] = { "a", rules = { [1] = S[15] } }
S[54] = { kinds = "string|table", list = true }
S[55] = { kinds = "string|table", options = { allow = S[1], binary = S[21], defines = S[35], dirs = S[54], files = S[54], headers = S[35], il = S[21], include = S[54], link = S[11], options = S[21], parts = S[1], precision = S[21], source = S[54], types = S[35] } }
S[56] = { "description", rules = { [1] = S[55] } }
S[57] = { kinds = "table", options = { out_of_order = S[11] } }
S[58] = { "options", rules = { [1] = S[57] } }
S[59] = { kinds = "table", options = { position = S[2], stream = S[2] } }
S[60] = { "seed", "options", rules = { [2] = S[59] } }
S[61] = { kinds = "string|table|program|kernel|lua_kernel", options = { allow = S[1], binary = S[21], defines = S[35], dirs = S[54], files = S[54], headers = S[35], il = S[21], include = S[54], kernel = S[21], link = S[11], options = S[21], parts = S[1], precision = S[21], source = S[54], types = S[35] } }
S[62] = { "what", "range", variadic = true, rules = { [1] = S[61] } }
S[63] = { kinds = "table", options = { addressing_mode = S[21], filter_mode = S[21], normalized_coords = S[11] } }
S[64] = { "options", rules = { [1] = S[63] } }
S[65] = { kinds = "ufunc|function" }
S[66] = { kinds = "array|table", list = true }
S[67] = { kinds = "table", options = { axis = S[2], devices = S[1], reduce = S[65], setup = S[34], slabs = S[66], tasks = S[1], work = S[34] } }
S[68] = { "options", rules = { [1] = S[67] } }
S[69] = { kinds = "table", options = { atomics = S[11], fine = S[11] } }
S[70] = { "shape", "type", "options", rules = { [1] = S[15], [3] = S[69] } }
S[71] = { "shape", "type", "f", rules = { [1] = S[15] } }
S[72] = { kinds = "boolean|function" }
S[73] = { kinds = "table", options = { arguments = S[1], expected = S[35], kernel = S[21], name = S[21], options = S[1], parameters = S[35], program = S[55], progress = S[72], range = S[36], reference = S[35], seconds = S[2], store = S[21], tolerance = S[9], values = S[35], where = S[34] } }
S[74] = { "options", rules = { [1] = S[73] } }
S[75] = { kinds = "context" }
S[76] = { kinds = "table", options = { context = S[75], store = S[21] } }
S[77] = { "name", "options", rules = { [2] = S[76] } }
S[78] = { kinds = "number|boolean|table" }
S[79] = { kinds = "table", options = { associative = S[11], identity = S[78], name = S[21], parameters = S[1], type = S[21], unchecked = S[11] } }
S[80] = { "what", "options", rules = { [2] = S[79] } }
S[81] = { "events", rules = { [1] = S[15] } }
S[82] = { "options", rules = { [1] = S[25] } }
S[83] = { "b", "options", rules = { [2] = S[25] } }
S[84] = { "axis", "options", rules = { [1] = S[12], [2] = S[13] } }
S[85] = { "shape", rules = { [1] = S[15] } }
S[86] = { "b", "c", "options", rules = { [3] = S[25] } }
S[87] = { "axes", rules = { [1] = S[15] } }
S[88] = { "bins", "options", rules = { [1] = S[15], [2] = S[41] } }
S[89] = { "axes", "options", rules = { [1] = S[48], [2] = S[49] } }
S[90] = { kinds = "table", options = { access = S[21] } }
S[91] = { "options", rules = { [1] = S[90] } }
S[92] = { kinds = "table", options = { bits = S[2] } }
S[93] = { "path", "options", rules = { [2] = S[92] } }
S[94] = { kinds = "table", options = { from = S[3], size = S[3], source_pitch = S[3], target_pitch = S[3], to = S[3], wait = S[5] } }
S[95] = { "target", "options", rules = { [2] = S[94] } }
S[96] = { kinds = "table", options = { affinity = S[21], counts = S[1], equally = S[2] } }
S[97] = { "how", rules = { [1] = S[96] } }
S[98] = { kinds = "table", options = { origin = S[3], size = S[3] } }
S[99] = { "region", rules = { [1] = S[98] } }
S[100] = { kinds = "table", options = { origin = S[3], queue = S[4], size = S[3], to = S[3], wait = S[5] } }
S[101] = { "target", "region", rules = { [2] = S[100] } }
S[102] = { kinds = "table", options = { origin = S[3], queue = S[4], size = S[3], wait = S[5] } }
S[103] = { "colour", "region", rules = { [1] = S[15], [2] = S[102] } }
S[104] = { kinds = "table", options = { into = S[24], origin = S[3], queue = S[4], size = S[3], wait = S[5] } }
S[105] = { "region", rules = { [1] = S[104] } }
S[106] = { "pixels", "region", rules = { [2] = S[102] } }
S[107] = { kinds = "table", options = { partial = S[11] } }
S[108] = { "name", "fields", "options", rules = { [3] = S[107] } }
S[109] = { kinds = "table", options = { wait = S[5] } }
S[110] = { "options", rules = { [1] = S[109] } }
S[111] = { "source", "target", "options", rules = { [3] = S[94] } }
S[112] = { "memory", "options", rules = { [2] = S[109] } }
S[113] = { "memory", "data", "options", rules = { [3] = S[109] } }
S[114] = { "shape", "low", "high", "type", rules = { [1] = S[15] } }
S[115] = { "a", "b", "options", rules = { [3] = S[25] } }
return {
  cl = {
    agree = S[8],
    all = { "a", "axis" },
    allclose = S[10],
    any = { "a", "axis" },
    arange = { "start", "stop", "step", "type" },
    argmax = { "a", "axis" },
    argmin = { "a", "axis" },
    argsort = S[14],
    array = { "values", "type" },
    atomic_add = S[16],
    atomic_and = S[16],
    atomic_cmpxchg = S[17],
    atomic_dec = S[18],
    atomic_inc = S[18],
    atomic_max = S[16],
    atomic_min = S[16],
    atomic_or = S[16],
    atomic_sub = S[16],
    atomic_xchg = S[16],
    atomic_xor = S[16],
    barrier = { "memory" },
    bench = S[20],
    buffer = S[23],
    capture_printf = { "action", "context" },
    checked = { "on" },
    clock = {},
    complex = S[26],
    concat = S[27],
    context = S[30],
    cross = S[31],
    cumprod = { "a", "axis" },
    cumsum = { "a", "axis" },
    default_context = {},
    devices = {},
    distance = S[31],
    dot = { "a", "b", "axis" },
    eager = { "on" },
    empty = S[32],
    empty_like = { "model", "type" },
    fft = S[33],
    finish = {},
    for_all = S[39],
    frombytes = { "bytes", "type" },
    full = S[40],
    global_id = { "dimension" },
    global_size = { "dimension" },
    group_id = { "dimension" },
    histogram = S[42],
    ifft = S[33],
    image = S[45],
    image_formats = S[47],
    init = S[30],
    irfft = S[50],
    kernel = S[52],
    length = S[53],
    linspace = { "start", "stop", "count", "type" },
    load = { "path" },
    load_png = { "path" },
    local_id = { "dimension" },
    local_memory = { "count", "type" },
    local_size = { "dimension" },
    matmul = { "a", "b" },
    max = { "a", "axis" },
    mean = { "a", "axis" },
    min = { "a", "axis" },
    nonzero = { "a" },
    normalize = S[53],
    num_groups = { "dimension" },
    ones = S[32],
    prod = { "a", "axis" },
    program = S[56],
    queue = S[58],
    random = S[60],
    remember_source = { "chunk_name", "text" },
    rfft = S[33],
    run = S[62],
    sampler = S[64],
    scatter = { "a", "indices", "values", "axis" },
    select = { "a", "mask", "axis" },
    skip_unless = { variadic = true },
    sort = S[14],
    spread = S[68],
    stats = {},
    sum = { "a", "axis" },
    supports = { "feature", "device" },
    svm = S[70],
    tabulate = S[71],
    take = { "a", "indices", "axis" },
    trim = {},
    tune = S[74],
    tuned = S[77],
    ufunc = S[80],
    user_event = {},
    var = { "a", "axis" },
    wait = S[81],
    wrap = { "handle" },
    zeros = S[32],
    zeros_like = { "model", "type" },
  },
  api = {
    CL_MAKE_VERSION = { "major", "minor", "patch" },
    CL_VERSION_MAJOR = { "version" },
    CL_VERSION_MINOR = { "version" },
    CL_VERSION_PATCH = { "version" },
    check = { "status", variadic = true },
    memory = { "type", "contents" },
    poll = { "seconds" },
    sizeof = { "what" },
    status_name = { "status" },
  },
  array = {
    abs = S[82],
    acos = S[82],
    acosh = S[82],
    acospi = S[82],
    add = S[83],
    add_sat = S[83],
    all = { "axis" },
    any = { "axis" },
    arg = S[82],
    argmax = { "axis" },
    argmin = { "axis" },
    argsort = S[84],
    asin = S[82],
    asinh = S[82],
    asinpi = S[82],
    assign = { "value" },
    astype = { "type" },
    atan = S[82],
    atan2 = S[83],
    atan2pi = S[83],
    atanh = S[82],
    atanpi = S[82],
    bitwise_and = S[83],
    bitwise_not = S[82],
    bitwise_or = S[83],
    bitwise_xor = S[83],
    broadcast = S[85],
    bytes = {},
    cbrt = S[82],
    ceil = S[82],
    clip = S[86],
    close = {},
    clz = S[82],
    complex = S[83],
    conj = S[82],
    copy = {},
    copysign = S[83],
    cos = S[82],
    cosh = S[82],
    cospi = S[82],
    cumprod = { "axis" },
    cumsum = { "axis" },
    degrees = S[82],
    divide = S[83],
    dot = { "other", "axis" },
    eq = S[83],
    erf = S[82],
    erfc = S[82],
    eval = {},
    exp = S[82],
    exp10 = S[82],
    exp2 = S[82],
    expm1 = S[82],
    fabs = S[82],
    fdim = S[83],
    fft = S[87],
    floor = S[82],
    floor_divide = S[83],
    fma = S[86],
    fmax = S[83],
    fmin = S[83],
    fmod = S[83],
    ge = S[83],
    gt = S[83],
    hadd = S[83],
    histogram = S[88],
    hypot = S[83],
    ifft = S[87],
    ilogb = S[82],
    imag = S[82],
    irfft = S[89],
    isfinite = S[82],
    isinf = S[82],
    isnan = S[82],
    isnormal = S[82],
    item = {},
    ldexp = S[83],
    le = S[83],
    left_shift = S[83],
    lgamma = S[82],
    log = S[82],
    log10 = S[82],
    log1p = S[82],
    log2 = S[82],
    logb = S[82],
    logical_and = S[83],
    logical_not = S[82],
    logical_or = S[83],
    logical_xor = S[83],
    lt = S[83],
    mad = S[86],
    mad_hi = S[86],
    mad_sat = S[86],
    map = S[91],
    matmul = { "b" },
    max = { "axis" },
    maximum = S[83],
    maxmag = S[83],
    mean = { "axis" },
    min = { "axis" },
    minimum = S[83],
    minmag = S[83],
    mix = S[86],
    mod = S[83],
    mul_hi = S[83],
    multiply = S[83],
    ne = S[83],
    negative = S[82],
    nextafter = S[83],
    nonzero = {},
    popcount = S[82],
    pow = S[83],
    pown = S[83],
    powr = S[83],
    prod = { "axis" },
    radians = S[82],
    real = S[82],
    remainder = S[83],
    reshape = S[85],
    rfft = S[87],
    rhadd = S[83],
    right_shift = S[83],
    rint = S[82],
    rootn = S[83],
    rotate = S[83],
    round = S[82],
    rsqrt = S[82],
    save = { "path" },
    save_png = S[93],
    scatter = { "indices", "values", "axis" },
    select = { "mask", "axis" },
    sign = S[82],
    signbit = S[82],
    sin = S[82],
    sinh = S[82],
    sinpi = S[82],
    smoothstep = S[86],
    sort = S[84],
    source = {},
    sqrt = S[82],
    step = S[83],
    sub_sat = S[83],
    subtract = S[83],
    sum = { "axis" },
    take = { "indices", "axis" },
    tan = S[82],
    tanh = S[82],
    tanpi = S[82],
    tgamma = S[82],
    totable = {},
    transpose = S[87],
    trunc = S[82],
    var = { "axis" },
    view = { "type" },
    where = S[86],
  },
  buffer = {
    bytes = { "from", "to" },
    close = {},
    copy = { "target", "at", "from", "to" },
    copy_rect = S[95],
    fill = { "pattern", "from", "to" },
    map = S[91],
    sub = { "from", "to" },
    view = { "type" },
    write = { "bytes", "at" },
  },
  context = {
    arange = { "start", "stop", "step", "type" },
    array = { "values", "type" },
    buffer = S[23],
    close = {},
    empty = S[32],
    empty_like = { "model", "type" },
    finish = {},
    frombytes = { "bytes", "type" },
    full = S[40],
    image = S[45],
    image_formats = S[47],
    linspace = { "start", "stop", "count", "type" },
    load = { "path" },
    load_png = { "path" },
    ones = S[32],
    program = S[56],
    random = S[60],
    run = S[62],
    sampler = S[64],
    stats = {},
    svm = S[70],
    tabulate = S[71],
    trim = {},
    user_event = {},
    zeros = S[32],
    zeros_like = { "model", "type" },
  },
  device = {
    close = {},
    partition = S[97],
  },
  event = {
    bytes = {},
    close = {},
    complete = {},
    wait = {},
  },
  handle = {
    close = {},
  },
  image = {
    bytes = S[99],
    close = {},
    copy = S[101],
    fill = S[103],
    read = S[105],
    save_png = S[93],
    write = S[106],
  },
  kernel = {
    close = {},
    enqueue = { "range", variadic = true },
  },
  local_memory = {
    close = {},
  },
  lua_kernel = {
    close = {},
    enqueue = { "range", variadic = true },
    source = { variadic = true },
  },
  memory = {
    bytes = {},
    cast = { "type" },
    close = {},
    totable = {},
  },
  program = {
    binary = {},
    close = {},
    enum = { "name" },
    func = { "name" },
    kernel = { "name" },
    kernels = {},
    struct = S[108],
  },
  queue = {
    barrier = S[110],
    close = {},
    copy = S[111],
    finish = {},
    flush = {},
    marker = S[110],
    read = S[112],
    write = S[113],
  },
  random = {
    bits = S[85],
    close = {},
    integers = S[114],
    normal = S[32],
    uniform = S[32],
  },
  sampler = {
    close = {},
  },
  struct = {
    close = {},
  },
  ufunc = {
    accumulate = { "array", "axis" },
    close = {},
    outer = S[115],
    reduce = { "array", "axis" },
  },
}
