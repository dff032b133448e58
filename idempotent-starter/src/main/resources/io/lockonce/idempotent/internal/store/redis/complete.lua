-- ARGV: owner, result, retention
-- Reply: {1} if the record is the owner's, or {0}
local record = read('RUNNING')
if record[3] ~= ARGV[1] then
  return {0}
end
-- A repeat keeps the first result. It must write too, or there would be nothing for a replica to acknowledge.
local result = record[2] == 'COMPLETED' and record[6] or ARGV[2]
allow_writes()
if record[1] == 1 then
  -- It keeps its format, which says how its payload is compared.
  redis.call('HDEL', key, 'lease_end')
  redis.call('HSET', key, 'result', result)
  keep_hash_for(ARGV[3])
else
  write(ARGV[1], record[4], record[5], nil, result, ARGV[3])
end
return {1}
