-- KEYS: lock. One key only, so that it runs while its slot migrates.
-- ARGV: owner, lease in ms
-- Reply: {1} if extended, or {0} if it is not the owner's

local token, holder = parse_lock(redis.pcall('GET', KEYS[1]))
if holder == ARGV[1] and token ~= RESERVED then
  return {redis.call('PEXPIRE', KEYS[1], ARGV[2])}
end
return {0}
