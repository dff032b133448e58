-- Runs a script several times in one call. It is put after that script, which has been wrapped as the function "run".
-- KEYS: those of each run in turn
-- ARGV: for each run, its number of keys, its number of arguments, and its arguments
-- Reply: for each run, the length of its reply and then that reply; or -1 if it failed

-- Each run finds one table under KEYS.batch, in which it can leave something for the later ones.
local replies, length, key, argument, batch = {}, 0, 1, 1, {}
while ARGV[argument] do
  local next_key, next_argument = key + ARGV[argument], argument + 2 + ARGV[argument + 1]
  local ok, reply = pcall(run, {batch = batch, unpack(KEYS, key, next_key - 1)}, {unpack(ARGV, argument + 2, next_argument - 1)})
  local count = ok and not reply.err and #reply or -1
  replies[length + 1] = count
  for i = 1, count do
    replies[length + 1 + i] = reply[i]
  end
  length, key, argument = length + 1 + math.max(count, 0), next_key, next_argument
end
return replies
