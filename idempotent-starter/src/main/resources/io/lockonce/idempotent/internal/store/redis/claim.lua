-- ARGV: owner, lease in ms, how long to keep the record, fingerprint, user, the owner of a lapsed record to replace,
-- the progress of a new record
-- Reply: {} if claimed, or the record that is in the way
local owner, lease, keep, fingerprint, user, replaces, start = unpack(ARGV)
if start ~= '' and not list then
  return {-1}
end
local record = read()
if record[1] then
  local own = record[3] == owner and record[2] ~= 'COMPLETED'
  if not own and not (record[3] == replaces and record[2] == 'OUTCOME_UNKNOWN') then
    return record
  end
end
write(owner, fingerprint, user, lease, progress ~= '' and progress or start, keep)
return {}
