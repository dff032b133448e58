-- Takes back the vote for an attempt that got no majority, unless a later attempt is using it.
-- KEYS: lock, queue
-- ARGV: owner, attempt
-- Reply: {}

local token, holder = read_lock(KEYS[1])
if holder == ARGV[1] and token ~= RESERVED and attempt_of(KEYS[1]) <= tonumber(ARGV[2]) then
  redis.call('DEL', KEYS[1])
  reserve_for_next(KEYS[1], KEYS[2])
end
return {}
