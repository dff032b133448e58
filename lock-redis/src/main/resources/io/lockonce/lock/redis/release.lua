-- KEYS: lock, waiters, their order, and the owner's cancel mark if its acquire may still arrive
-- ARGV: owner
-- Reply: nothing of use

local CANCELLED_MS = 60000
local lock, queue, cancelled = KEYS[1], {waiters = KEYS[2], order = KEYS[3]}, KEYS[4]
local owner = ARGV[1]

-- A removal comes first: out of memory, Redis lets a script add data only after it has written.
local token, holder = read_lock(lock)
local shared, reader_left = token == SHARED, false
local own = holder == owner or holder == REVOKED .. owner
if own then
  redis.call('DEL', lock)
elseif shared then
  reader_left = remove_share(lock, owner)
  remove_share(lock, REVOKED .. owner)
  dequeue(queue, owner)
  prune_shares(lock, now_micros())
  expire_with_last_share(lock)
else
  dequeue(queue, owner)
end
if cancelled then
  set_expiring(cancelled, '', CANCELLED_MS)
end
if own or not holder or shared then
  wake_fitting(lock, queue, shared, reader_left)
end
return {}
