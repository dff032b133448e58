-- Takes a key that nobody holds or awaits. It stands before the functions that acquire.lua needs, since Redis makes
-- them anew on every run. Keys, arguments and reply are as there.
if redis.call('GET', KEYS[5]) ~= ARGV[5] then
  return {-1}
end

-- The runs of a batch arrived together, so one look at the clock serves them all.
local clock = KEYS.batch or {}
if not clock.micros then
  local time = redis.call('TIME')
  clock.text = time[1] .. string.sub('00000' .. time[2], -6)
  clock.micros = tonumber(clock.text)
end

-- Returns the time in microseconds, or the group's last token plus one if that is higher; as a number and as text.
local function next_token()
  local token, text = clock.micros, clock.text
  local last = tonumber(redis.call('GETSET', KEYS[3], text))
  if last and last >= token then
    token, text = last + 1, string.format('%.0f', last + 1)
    redis.call('SET', KEYS[3], text)
  end
  return token, text
end

if ARGV[4] == '1' and redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[4]) == 0 then
  local token, text = next_token()
  if INDEX then
    local lease = ARGV[2]
    local expiry = clock[lease] or string.format('%d', clock.micros / 1000 + 1 + lease)
    clock[lease] = expiry
    redis.call('SET', KEYS[1], text .. ' ' .. ARGV[1] .. ' @' .. expiry)
    redis.call('ZADD', INDEX, expiry, KEYS[1])
  else
    redis.call('SET', KEYS[1], text .. ' ' .. ARGV[1], 'PX', ARGV[2])
  end
  return {token}
end

