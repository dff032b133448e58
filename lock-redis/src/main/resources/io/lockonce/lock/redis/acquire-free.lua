-- Takes a key that nobody holds or awaits. It stands before the functions that acquire.lua needs, since Redis makes
-- them anew on every run. Keys, arguments and reply are as there.
local KEYS, ARGV, call = KEYS, ARGV, redis.call
local group = call('MGET', KEYS[6], KEYS[3], UNINDEXED or KEYS[3])
if group[1] ~= ARGV[5] then
  return {-1}
end

-- The next token is the time in microseconds, or the group's last token plus one if that is higher.
local time, last = call('TIME'), group[2]
local next_text = time[1] .. (#time[2] == 6 and time[2] or string.sub('00000' .. time[2], -6))
local asked_at = tonumber(next_text)
local next_token = asked_at
-- Numbers of one length compare as text does, which is cheaper than reading them.
if last and (#last ~= #next_text or last >= next_text) and (tonumber(last) or 0) >= asked_at then
  next_token, next_text = last + 1, string.format('%.0f', last + 1)
end

if ARGV[4] == '1' and call('EXISTS', KEYS[1], KEYS[2], KEYS[4]) == 0 then
  if not INDEX then
    call('SET', KEYS[3], next_text)
    call('SET', KEYS[1], next_text .. ' ' .. ARGV[1], 'PX', ARGV[2])
    return next_token
  end
  local expiry = string.format('%d', asked_at / 1000 + 1 + ARGV[2])
  local value = next_text .. ' ' .. ARGV[1] .. ' @' .. expiry
  if group[3] then
    call('ZADD', INDEX, expiry, KEYS[1])
    call('MSET', KEYS[3], next_text, KEYS[1], value)
  else
    call('MSET', KEYS[3], next_text, KEYS[1], value, UNINDEXED, KEYS[1])
  end
  return next_token
end

