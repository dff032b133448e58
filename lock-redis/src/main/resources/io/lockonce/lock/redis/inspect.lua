-- KEYS: lock, waiters
-- Reply: {number of holders, holders..., waiters in order...}, each as its owner and since when, or 0, in microseconds

local lock, now, reply = KEYS[1], now_micros(), {0}

local function add(owner, since)
  table.insert(reply, owner)
  table.insert(reply, tonumber(since) or 0)
end

-- A token is the time of its grant, except in a RedLock, which writes that after it.
local token, holder = read_lock(lock)
if token == SHARED then
  for _, owner in ipairs(redis.call('ZRANGEBYSCORE', lock, '(' .. digits(now), '+inf')) do
    add(owner, token_of_share(lock, owner))
  end
elseif holder then
  add(holder, string.match(redis.call('GET', lock), '^%d+ %S+ %d+ (%d+)') or token)
end
reply[1] = token == RESERVED and 0 or (#reply - 1) / 2
local waiters = read_all_waiters({waiters = KEYS[2]})
table.sort(waiters, function(a, b) return a.arrival < b.arrival end)
for _, waiter in ipairs(waiters) do
  if waiter.expiry > now then
    add(waiter.owner, waiter.arrival)
  end
end
return reply
