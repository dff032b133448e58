-- Votes for an owner by giving it this node's lock, with no token yet. hold.lua writes the token.
-- KEYS: lock, waiters, node, the owner's cancel mark, order of the waiters
-- ARGV: owner, lease in ms, channel to wake the owner on (empty: do not queue), attempt
-- Reply: {1, last token, the owner's token or 0, 1 if the lock was reserved for the owner or else 0}; {0, the other
--        owner}; or {-1} if the node may not vote

local lock, queue, node, cancelled = KEYS[1], {waiters = KEYS[2], order = KEYS[5]}, KEYS[3], KEYS[4]
local owner, lease, channel, attempt = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local fence = fence_if_voting(node)
if not fence then
  return {-1}
end

local token, holder = read_lock(lock)
if holder == owner and token ~= RESERVED then
  write_lock(lock, token, owner, math.max(attempt, attempt_of(lock)), lease)
  return {1, fence, token == NO_TOKEN and 0 or tonumber(token), 0}
end

local rival = rival_of(owner, channel, holder, lock, queue, cancelled)
if rival then
  return {0, rival}
end
local reserved = redis.call('EXISTS', lock)
write_lock(lock, NO_TOKEN, owner, attempt, lease)
return {1, fence, 0, reserved}
