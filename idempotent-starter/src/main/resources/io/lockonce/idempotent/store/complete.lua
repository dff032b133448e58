-- ARGV: owner, result, retention
-- Reply: {1} if the record is the owner's, or {0}
local record = read()
if record[3] ~= ARGV[1] then
  return {0}
end
-- The removal comes first: out of memory, Redis lets a script add data only after it has written.
redis.call('HDEL', key, 'lease_end')
redis.call('HSETNX', key, 'result', ARGV[2])
-- A repeat must write too, or there would be nothing for a replica to acknowledge.
redis.call('HSET', key, 'owner', ARGV[1])
keep_for(ARGV[3])
return {1}
