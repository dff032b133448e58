-- Writes the token and a fresh lease, for an owner that has a majority. It also takes a node that is free, so that a
-- lock which was won narrowly still survives the loss of a node.
-- KEYS: lock, waiters, node, the owner's cancel mark, order of the waiters
-- ARGV: owner, lease in ms, token, attempt
-- Reply: {1} if it was the owner's, {2} if it is now, {3} if it has been revoked, {0} if it is another's, or {-1} if
--        the node may not vote

local lock, queue, node, cancelled = KEYS[1], {waiters = KEYS[2], order = KEYS[5]}, KEYS[3], KEYS[4]
local owner, lease, token, attempt = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local fence = fence_if_voting(node)
if not fence then
  return {-1}
end

local held, holder = read_lock(lock)
local own = holder == owner and held ~= RESERVED
if own then
  -- It comes first: out of memory, Redis lets a script add data only after it has written.
  extend_lock(lock, lease)
  if attempt_of(lock) > attempt then
    return {0}
  end
elseif holder == REVOKED .. owner then
  return {3}
elseif (holder and held ~= RESERVED) or redis.call('EXISTS', cancelled) == 1 then
  return {0}
end

dequeue(queue, owner)
write_lock(lock, token, owner, attempt, lease)
if tonumber(token) > fence then
  redis.call('HSET', node, 'fence', token)
end
return {own and 1 or 2}
