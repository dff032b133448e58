-- Reply: {INFO memory, or '' if it is denied}

local info = redis.pcall('INFO', 'memory')
return {type(info) == 'string' and info or ''}
