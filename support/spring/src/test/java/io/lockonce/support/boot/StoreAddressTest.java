package io.lockonce.support.boot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoreAddressTest {

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rediss://ann:s3cret@cache:6380/2                 | rediss://cache:6380/2",
                "redis://:s3@cret@cache                           | redis://cache",
                "zk1:2181,zk2:2181/locks                          | zk1:2181,zk2:2181/locks",
                "jdbc:postgresql://db/shop?password=s3cret        | jdbc:postgresql://db/shop",
                "jdbc:h2:mem:shop;PASSWORD=s3cret                 | jdbc:h2:mem:shop",
                "jdbc:postgresql://db/shop?password=s3@cret       |",
                "redis://ann:s3?cret@cache                        |",
                "jdbc:oracle:thin:ann/s3cret@db:1521/shop         |",
                "jdbc:mysql://(host=db,password=s3cret)/shop      |",
                "jdbc:db2://db:50000/shop:password=s3cret;        |"
            })
    void anAddressNeverShowsAPassword(String url, String shown) {
        assertThat(StoreAddress.ofUrl(url)).isEqualTo(shown == null ? "" : " at " + shown);
    }
}
