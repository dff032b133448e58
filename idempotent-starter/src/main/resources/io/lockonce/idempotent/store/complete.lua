-- ARGV: owner, result, retention
-- Reply: {1} if the record is the owner's, or {0}
local record = redis.call('HMGET', key, 'format', 'owner')
if tonumber(record[1]) ~= FORMAT or record[2] ~= ARGV[1] then
  return {0}
end
-- The removal comes first: out of memory, Redis lets a script add data only after it has written.
if redis.call('HDEL', key, 'lease_end') == 1 then
  redis.call('HSET', key, 'result', ARGV[2])
  keep_for(ARGV[3])
else
  -- A repeat must write too, or there would be nothing for a replica to acknowledge.
  redis.call('HSET', key, 'owner', ARGV[1])
end
return {1}
