-- Ends a whole batch of release.lua's runs with a few commands, if each frees its owner's exclusive lock and nobody
-- awaits it. Otherwise it writes nothing, and they run one by one. No run has a cancel mark. Keys, arguments and reply
-- are as in merged.lua.
local function release_all()
  local width, locks, queues, reply = #KEYS / RUNS, {}, {}, {}
  for run = 1, RUNS do
    locks[run], queues[run], reply[run] = KEYS[(run - 1) * width + 1], KEYS[(run - 1) * width + 2], 0
    if INDEXED then
      locks[RUNS + run] = KEYS[run * width]
    end
  end
  if redis.call('EXISTS', unpack(queues)) > 0 then
    return nil
  end
  local values = redis.call('MGET', unpack(locks))
  for run = 1, RUNS do
    if not values[run] or string.match(values[run], '^%d+ (%S+)') ~= ARGV[run] then
      return nil
    end
  end
  local ended, indexed = {unpack(locks, 1, RUNS)}, {}
  if INDEXED then
    for run = 1, RUNS do
      if values[RUNS + run] == locks[run] then
        ended[#ended + 1] = locks[RUNS + run]
      else
        indexed[#indexed + 1] = run
      end
    end
  end
  redis.call('DEL', unpack(ended))
  for _, run in ipairs(indexed) do
    redis.call('ZREM', KEYS[run * width - 1], locks[run])
  end
  return reply
end

local released = release_all()
if released then
  return released
end

