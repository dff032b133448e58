-- ARGV: owner, 'any' or 'unfinished'
-- Reply: {1} if deleted, or {0}
local record = read()
if record[3] == ARGV[1] and (ARGV[2] == 'any' or record[2] ~= 'COMPLETED') then
  unlist()
  return {redis.call('DEL', key)}
end
return {0}
