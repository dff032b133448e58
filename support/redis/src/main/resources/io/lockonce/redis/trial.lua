-- Runs other scripts on keys that it then deletes. It is one script, so nobody sees the keys, and no crash leaves them.
-- It is put after SCRIPTS, a list of those scripts as functions.
-- KEYS: those of all steps
-- ARGV: the commands to check, with spaces between; a channel to check, or ''; then for each step its place in SCRIPTS,
--       the number of its keys and their places in KEYS, and the number of its arguments and those. The argument
--       '<2.1>' stands for the first value in the second step's reply.
-- Reply: {the commands that are denied, the error of PUBLISH or '', the error of a step or '', each step's first value...}

-- What follows a key that does not exist, so that the command writes nothing. Some are wrong on purpose: Redis checks
-- the permission first.
local SAMPLES = {
  SET = {'v', 'XX'}, MSET = {'v', 'odd'}, GETRANGE = {0, 1}, PEXPIRE = {1}, PEXPIREAT = {1},
  HSET = {'f', 'v', 'odd'}, HINCRBY = {'f', 'text'}, HGET = {'f'}, HMGET = {'f'}, HDEL = {'f'}, HEXISTS = {'f'},
  ZADD = {'XX', 1, 'm'}, ZREM = {'m'}, ZSCORE = {'m'},
  ZRANGE = {0, 1}, ZRANGEBYSCORE = {0, 1}, ZREVRANGEBYSCORE = {0, 1}, ZCOUNT = {0, 1}
}
local WITHOUT_KEY = {TIME = {}, INFO = {'server'}}
local DENIALS = {"can't run", 'no permissions', 'unknown redis command', 'unknown command', 'not allowed from script'}

local function error_of(reply)
  return type(reply) == 'table' and reply.err or ''
end

local function is_denied(command)
  local arguments = WITHOUT_KEY[command] or {KEYS[1], unpack(SAMPLES[command] or {})}
  local text = string.lower(error_of(redis.pcall(command, unpack(arguments))))
  for _, denial in ipairs(DENIALS) do
    if string.find(text, denial, 1, true) then
      return true
    end
  end
  return false
end

local denied = {}
for command in string.gmatch(ARGV[1], '%S+') do
  if is_denied(command) then
    denied[#denied + 1] = command
  end
end
local result = {table.concat(denied, ' '), ARGV[2] ~= '' and error_of(redis.pcall('PUBLISH', ARGV[2], '')) or '', ''}
if denied[1] then
  return result
end

local position, replies = 2, {}

local function next_argument()
  position = position + 1
  return ARGV[position]
end

while position < #ARGV do
  local script, keys, arguments = SCRIPTS[tonumber(next_argument())], {}, {}
  for i = 1, tonumber(next_argument()) do
    keys[i] = KEYS[tonumber(next_argument())]
  end
  for i = 1, tonumber(next_argument()) do
    local text = next_argument()
    local step, place = string.match(text, '^<(%d+)%.(%d+)>$')
    local value = step and replies[tonumber(step)][tonumber(place)] or text
    arguments[i] = type(value) == 'number' and string.format('%.0f', value) or value
  end
  local ok, reply = pcall(script, keys, arguments)
  if not ok then
    result[3] = type(reply) == 'table' and reply.err or tostring(reply)
    break
  end
  replies[#replies + 1] = type(reply) == 'number' and {reply} or reply
  result[#result + 1] = replies[#replies][1] or ''
end
redis.pcall('DEL', unpack(KEYS))
return result
