-- Releases an exclusive lock that nobody awaits. It stands before the functions that release.lua needs, since Redis
-- makes them anew on every run. Keys, arguments and reply are as there, with no cancel mark.
local value = redis.pcall('GET', KEYS[1])
if type(value) == 'string' and string.match(value, '^%d+ (%S+)') == ARGV[1] then
  redis.call('DEL', KEYS[1])
  if INDEX then
    redis.call('ZREM', INDEX, KEYS[1])
  end
  if redis.call('EXISTS', KEYS[2]) == 0 then
    return {}
  end
end

