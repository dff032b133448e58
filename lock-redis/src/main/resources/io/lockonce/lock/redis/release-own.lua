-- Releases an exclusive lock that nobody awaits. It stands before the functions that release.lua needs, since Redis
-- makes them anew on every run. Keys, arguments and reply are as there, with no cancel mark.
local KEYS, ARGV, call = KEYS, ARGV, redis.call
local stored = INDEX and call('MGET', KEYS[1], UNINDEXED)
local value = stored and stored[1] or redis.pcall('GET', KEYS[1])
if type(value) == 'string' and string.match(value, '^%d+ (%S+)') == ARGV[1] then
  if INDEX and stored[2] == KEYS[1] then
    call('DEL', KEYS[1], UNINDEXED)
  else
    call('DEL', KEYS[1])
    if INDEX then
      call('ZREM', INDEX, KEYS[1])
    end
  end
  if call('EXISTS', KEYS[2]) == 0 then
    return 0
  end
end

