-- ARGV: owner, lease in ms, how long to keep the record, progress
-- Reply: {1} if it was written, or {0} if this is not the owner's unfinished record or that has later progress
if not list then
  return {-1}
end
local record = read('RUNNING')
if record[3] ~= ARGV[1] or record[2] == 'COMPLETED' or string.sub(progress, 1, 22) > string.sub(ARGV[4], 1, 22) then
  return {0}
end
allow_writes()
kept_until = '0'
write(ARGV[1], record[4], record[5], ARGV[2], ARGV[4], ARGV[3])
return {1}
