-- ARGV[4]: 'doubtful' if the owner's acquire may still arrive
-- Reply: {}

local CANCELLED_MS = 60000
local UNLOCKED = '0'

if redis.pcall('HDEL', lock, own) == 1 and redis.call('HINCRBY', lock, thread, -1) <= 0 then
  redis.call('DEL', lock)
  -- Redisson listens in one of two ways, depending on the server and its own settings.
  redis.pcall('PUBLISH', channel, UNLOCKED)
  redis.pcall('SPUBLISH', channel, UNLOCKED)
end
if ARGV[4] == 'doubtful' then
  redis.pcall('SET', cancelled, '', 'PX', CANCELLED_MS)
end
return {}
