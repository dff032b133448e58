-- The fast path of release.lua without a cancel mark, whose keys, arguments and reply it shares; see
-- RedisScript.withFastPath. It deletes each owner's exclusive lock, and leaves the waking of waiters to release.lua.
local width = #KEYS / RUNS
local indexed = width == 3

local locks, queues = {}, {}
for run = 1, RUNS do
  locks[run], queues[run] = KEYS[(run - 1) * width + 1], KEYS[(run - 1) * width + 2]
end
local values = redis.call('MGET', unpack(locks))
local none_awaited = redis.call('EXISTS', unpack(queues)) == 0

local own, released = {}, {}
for run = 1, RUNS do
  if values[run] and string.match(values[run], '^%d+ (%S+)') == ARGV[run] then
    own[#own + 1] = locks[run]
    if indexed then
      redis.call('ZREM', KEYS[run * width], locks[run])
    end
    if none_awaited or (RUNS > 1 and redis.call('EXISTS', queues[run]) == 0) then
      REPLIES[run] = released
    end
  end
end
if own[1] then
  redis.call('DEL', unpack(own))
end
