-- Reply: {Lockonce's owner if it has one, or else Redisson's name for the holder}, or {}

local fields = redis.call('HKEYS', lock)
for _, field in ipairs(fields) do
  if string.sub(field, 1, #OWN_PREFIX) == OWN_PREFIX then
    return {string.sub(field, #OWN_PREFIX + 1)}
  end
end
return fields
