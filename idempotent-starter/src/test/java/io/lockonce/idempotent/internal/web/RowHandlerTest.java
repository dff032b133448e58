package io.lockonce.idempotent.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.StateMachine;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

class RowHandlerTest {
    @AutoClose
    private static final RunningShop SHOP = new RunningShop(List.of(Parcels.class));

    @RestController
    static class Parcels {
        @Bean
        StateMachine<Integer> parcel(JdbcTemplate jdbc) {
            jdbc.execute("CREATE TABLE parcel (id INT PRIMARY KEY, status INT, version INT) AS VALUES (1, 10, 3)");
            return StateMachine.builder("parcel", Integer.class)
                    .table("parcel")
                    .allow(10, 20)
                    .allow(20, 30)
                    .allow(10, 99)
                    .build();
        }

        @PostMapping("/parcels/{id}/{to}")
        @IdempotentTransition(machine = "parcel", id = "#id", to = "#to", onSkip = "'success'")
        String move(@PathVariable String id, @PathVariable String to) {
            return "moved";
        }

        @PostMapping("/parcels/1")
        @IdempotentVersion(table = "parcel", id = "1", expected = "#version")
        void edit(@RequestBody int version) {}
    }

    private static HttpResponse<String> post(String path, String body) {
        return SHOP.send("/parcels/" + path, body, "Authorization", RunningShop.basic("ann"));
    }

    @Test
    void refusalsAreProblemDetails() {
        HttpResponse<String> early = post("1/30", "");
        HttpTest.assertProblem(early, 409);
        assertThat(early.headers().firstValue("Retry-After")).isPresent();

        assertThat(List.of(post("1/20", "").body(), post("1/20", "").body())).containsExactly("moved", "success");

        HttpTest.assertProblem(post("1/99", ""), 409);
        HttpTest.assertProblem(post("2/20", ""), 404);
        HttpTest.assertProblem(post("one/20", ""), 400);
        HttpTest.assertProblem(post("1/21", ""), 400);
        assertThat(post("1", "2").body()).contains("Version 2 was expected, but it is 3");
    }
}
