-- Runs a script RUNS times in one call. It is put after that script, which has been wrapped as the function "run".
-- KEYS: those of each run in turn. Every run has as many.
-- ARGV: likewise. RUNS came last, and has been taken off.
-- Reply: for each run, the length of its reply and then that reply; or -1 if it failed

local key_count, argument_count, merged, length = #KEYS / RUNS, #ARGV / RUNS, {}, 0
for i = 1, RUNS do
  local ok, reply = pcall(run, {unpack(KEYS, (i - 1) * key_count + 1, i * key_count)},
    {unpack(ARGV, (i - 1) * argument_count + 1, i * argument_count)})
  reply = type(reply) == 'number' and {reply} or reply
  local count = ok and not reply.err and #reply or -1
  merged[length + 1] = count
  for j = 1, count do
    merged[length + 1 + j] = reply[j]
  end
  length = length + 1 + math.max(count, 0)
end
return merged
