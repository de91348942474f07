-- For wrk: posts the lines of a file in turn, each with its number in place of any @@.
local bodies, sent = {}, 0
local threads = {}
statuses = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for line in io.lines(arguments[1]) do table.insert(bodies, line) end
  sent = tonumber(arguments[2])
end

function request()
  sent = sent + 1
  local body = bodies[sent % #bodies + 1]:gsub("@@", tostring(sent))
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
end

function response(status)
  statuses[status] = (statuses[status] or 0) + 1
end

function done(summary, latency)
  local errors = summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print("figures", summary.duration, latency:percentile(50), latency:percentile(99), lost)
  for status, count in pairs(threads[1]:get("statuses")) do print("status", status, count) end
end
