-- Reply: {1} if extended, or {0} if it is not the owner's

if redis.pcall('HEXISTS', lock, own) ~= 1 then
  return {0}
end
extend()
return {1}
