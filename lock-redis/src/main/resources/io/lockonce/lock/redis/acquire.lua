-- KEYS: lock, queue, last token of the key's group, the owner's cancel mark
-- ARGV: owner, lease in ms, channel to wake the owner on (empty: do not queue)
-- Reply: {token}, or {0} if not granted

local lock, queue, fence, cancelled = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local owner, lease, channel = ARGV[1], ARGV[2], ARGV[3]

local token, holder = read_lock(lock)
if holder == owner and token ~= RESERVED then
  redis.call('PEXPIRE', lock, lease)
  return {tonumber(token)}
end

if rival_of(owner, channel, holder, lock, queue, cancelled) then
  return {0}
end

token = math.max(now_micros(), (tonumber(redis.call('GET', fence)) or 0) + 1)
redis.call('SET', fence, digits(token))
redis.call('SET', lock, digits(token) .. ' ' .. owner, 'PX', lease)
return {token}
