package io.lockonce.redis;

import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;

/** Finds a key's slot in a cluster. Spring Data Redis can too, but an application with Redisson need not have it. */
final class HashSlots {

    static final int COUNT = 16_384;

    /** CRC-16/XMODEM of each byte. */
    private static final int[] CRC = IntStream.range(0, 256)
            .map(value -> {
                int crc = value << 8;
                for (int bit = 0; bit < 8; bit++) {
                    crc = (crc & 0x8000) == 0 ? crc << 1 : (crc << 1) ^ 0x1021;
                }
                return crc & 0xffff;
            })
            .toArray();

    private HashSlots() {}

    /** Only the text in the first braces counts, unless there is none. */
    static int of(String key) {
        int open = key.indexOf('{');
        int close = open < 0 ? -1 : key.indexOf('}', open);
        String hashed = close > open + 1 ? key.substring(open + 1, close) : key;
        int crc = 0;
        for (byte next : hashed.getBytes(StandardCharsets.UTF_8)) {
            crc = ((crc << 8) & 0xffff) ^ CRC[(crc >>> 8) ^ (next & 0xff)];
        }
        return crc % COUNT;
    }
}
