-- KEYS: lock, queue
-- Reply: {number of holders, holders..., waiters in order...}

local now = now_micros()
local token, holder = read_lock(KEYS[1])
local reply = token == SHARED and redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. digits(now), '+inf') or {holder}
table.insert(reply, 1, token == RESERVED and 0 or #reply)
for _, waiter in ipairs((read_queue(KEYS[2], now))) do
  reply[#reply + 1] = waiter.owner
end
return reply
