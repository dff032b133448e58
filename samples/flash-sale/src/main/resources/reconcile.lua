-- Takes cancelled orders out of the buyers, puts back those that Redis has lost, and counts the stock anew. Counting
-- in place of adding is why an item returns only once, however often this runs.
-- KEYS: as in buy.lua
-- ARGV: the sale's units, and then buyer, id and status of each order in the database
-- Reply: the stock
for i = 2, #ARGV, 3 do
  local buyer, id = ARGV[i], ARGV[i + 1]
  if ARGV[i + 2] ~= 'CANCELLED' then
    redis.call('HSET', KEYS[2], buyer, id)
  elseif redis.call('HGET', KEYS[2], buyer) == id then
    redis.call('HDEL', KEYS[2], buyer)
  end
end
local stock = ARGV[1] - redis.call('HLEN', KEYS[2])
redis.call('SET', KEYS[1], stock)
return stock
