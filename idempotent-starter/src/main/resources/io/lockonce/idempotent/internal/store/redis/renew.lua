-- ARGV: owner, lease in ms, how long to keep the record, the owner from now on
-- Reply: {1} if the lease was set, or {0} if it is not the owner's unfinished record
local record = read('RUNNING')
if record[3] ~= ARGV[1] or record[2] == 'COMPLETED' then
  return {0}
end
allow_writes()
write(ARGV[4], record[4], record[5], ARGV[2], record[6], ARGV[3])
return {1}
