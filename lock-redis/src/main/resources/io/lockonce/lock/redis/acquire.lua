-- KEYS: lock, waiters, last token of the key's group, the owner's cancel mark, order of the waiters, the group's epoch
-- ARGV: owner, lease in ms, channel to wake the owner on (empty: do not queue), limit, the epoch that the caller knows
-- Reply: {token}; {0, a holder or '?', turns ahead} if not granted; or {-1} for another epoch or a grace period

local lock, queue, cancelled = KEYS[1], {waiters = KEYS[2], order = KEYS[5]}, KEYS[4]
local owner, lease, channel, limit = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local token, holder = read_lock(lock)
if holder == owner and token ~= RESERVED then
  extend_lock(lock, lease)
  return {tonumber(token)}
end

if token == SHARED then
  local now = now_micros()
  prune_shares(lock, now)
  local own = token_of_share(lock, owner)
  if own then
    extend_share(lock, owner, lease, now)
    return {own}
  end
  holder = redis.call('ZRANGE', lock, -1, -1)[1]
end

-- Readers are left out, since many of them take one turn.
local function turns_ahead()
  local arrival = channel ~= '' and tonumber(redis.call('ZSCORE', queue.order, owner))
  if not arrival then
    return 0
  end
  local ahead = redis.call('ZCOUNT', queue.order, 0, '(' .. digits(math.abs(arrival)))
  return limit == READER and ahead or math.floor(ahead / limit)
end

if limit == EXCLUSIVE then
  local rival = rival_of(owner, channel, holder, lock, queue, cancelled)
  if rival then
    return {0, holder or rival, turns_ahead()}
  end
elseif not may_share(owner, limit, channel, holder and token ~= SHARED, lock, queue, cancelled) then
  return {0, holder or '?', turns_ahead()}
end

redis.call('SET', KEYS[3], next_text)
if limit == EXCLUSIVE then
  set_expiring(lock, next_text .. ' ' .. owner, lease)
else
  add_share(lock, owner, next_token, limit, lease, now_micros())
  dequeue(queue, owner)
end
return {next_token}
