-- Lets a node vote, unless it has been emptied again since status.lua reported on it.
-- KEYS: node
-- ARGV: the "since" of that report, last token
-- Reply: {}

local record = redis.call('HMGET', KEYS[1], 'since', 'fence')
if record[1] == ARGV[1] and not record[2] then
  redis.call('HSET', KEYS[1], 'fence', ARGV[2])
end
return {}
