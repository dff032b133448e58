-- Deletes the keys that have expired, and lists the rest under their true expiry. Put after expiry_of(key).
-- KEYS: an index, then some of its keys
-- Reply: how many it deleted
local now, deleted = redis.call('TIME')[1] * 1000, 0
for i = 2, #KEYS do
  -- A removal comes first: out of memory, Redis lets a script add data only after it has written.
  redis.call('ZREM', KEYS[1], KEYS[i])
  local expiry = redis.call('PTTL', KEYS[i]) == -1 and expiry_of(KEYS[i])
  if expiry and expiry <= now then
    deleted = deleted + redis.call('DEL', KEYS[i])
  elseif expiry then
    redis.call('ZADD', KEYS[1], expiry, KEYS[i])
  end
end
return deleted
