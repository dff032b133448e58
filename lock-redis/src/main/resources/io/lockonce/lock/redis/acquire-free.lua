-- Takes a key that nobody holds or awaits. It stands before the functions that acquire.lua needs, since Redis makes
-- them anew on every run. Keys, arguments and reply are as there.
if redis.call('GET', KEYS[5]) ~= ARGV[5] then
  return {-1}
end

-- Returns the time in microseconds, or the group's last token plus one if that is higher; as a number and as text.
-- The third value is that time itself.
local function next_token()
  local time = redis.call('TIME')
  local text = time[1] .. (#time[2] == 6 and time[2] or string.sub('00000' .. time[2], -6))
  local token, last = tonumber(text), redis.call('GETSET', KEYS[3], text)
  local now = token
  -- Numbers of one length compare as text does, which is cheaper than reading them.
  if last and (#last ~= #text or last >= text) and (tonumber(last) or 0) >= now then
    token, text = last + 1, string.format('%.0f', last + 1)
    redis.call('SET', KEYS[3], text)
  end
  return token, text, now
end

if ARGV[4] == '1' and redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[4]) == 0 then
  local token, text, now = next_token()
  if INDEX then
    local expiry = string.format('%d', now / 1000 + 1 + ARGV[2])
    redis.call('SET', KEYS[1], text .. ' ' .. ARGV[1] .. ' @' .. expiry)
    redis.call('ZADD', INDEX, expiry, KEYS[1])
  else
    redis.call('SET', KEYS[1], text .. ' ' .. ARGV[1], 'PX', ARGV[2])
  end
  return {token}
end

