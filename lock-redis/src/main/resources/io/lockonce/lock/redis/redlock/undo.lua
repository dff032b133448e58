-- Takes back the vote for an attempt that got no majority, unless a later attempt is using it.
-- KEYS: as in vote.lua
-- ARGV: owner, attempt, 1 to reserve the lock for the owner again or else 0
-- Reply: {}

local token, holder = read_lock(KEYS[1])
if holder == ARGV[1] and token ~= RESERVED and attempt_of(KEYS[1]) <= tonumber(ARGV[2]) then
  redis.call('DEL', KEYS[1])
  if ARGV[3] == '1' then
    set_expiring(KEYS[1], RESERVED .. ' ' .. holder, RESERVATION_MS)
  else
    reserve_for_next(KEYS[1], {waiters = KEYS[2], order = KEYS[5]})
  end
end
return {}
