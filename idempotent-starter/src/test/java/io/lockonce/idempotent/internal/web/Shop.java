package io.lockonce.idempotent.internal.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.security.Principal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** The application that the HTTP tests call. */
@EnableAutoConfiguration
@EnableMethodSecurity
@Import({Shop.Api.class, Shop.Forms.class, Shop.Stamp.class, Shop.Inventory.class})
class Shop {

    static final AtomicInteger RUNS = new AtomicInteger();
    static final Set<String> BANNED = ConcurrentHashMap.newKeySet();
    static final Semaphore SLOW = new Semaphore(0);

    record Order(String sku, BigDecimal amount) {}

    record Address(String street) {}

    @Bean
    SecurityFilterChain security(HttpSecurity http) {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    AuthenticationProvider anyPassword() {
        return new AuthenticationProvider() {
            @Override
            public Authentication authenticate(Authentication asked) {
                return UsernamePasswordAuthenticationToken.authenticated(asked.getName(), null, List.of());
            }

            @Override
            public boolean supports(Class<?> type) {
                return true;
            }
        };
    }

    @Bean
    Set<String> banned() {
        return BANNED;
    }

    /** Wraps bodies as many applications do, differently each time. */
    @RestControllerAdvice
    static class Stamp implements ResponseBodyAdvice<Object> {
        @Override
        public boolean supports(MethodParameter returnType, Class<? extends HttpMessageConverter<?>> converter) {
            return true;
        }

        @Override
        public Object beforeBodyWrite(
                Object body,
                MethodParameter returnType,
                MediaType type,
                Class<? extends HttpMessageConverter<?>> converter,
                ServerHttpRequest request,
                ServerHttpResponse response) {
            if (body instanceof String text && text.startsWith("broken")) {
                response.setStatusCode(HttpStatus.BAD_GATEWAY);
            }
            return body instanceof Order || body instanceof Integer
                    ? Map.of("data", body, "at", System.nanoTime())
                    : body;
        }
    }

    static class Inventory {
        @Idempotent(name = "reserve", key = "#sku")
        int reserve(String sku) {
            return RUNS.incrementAndGet();
        }
    }

    @RestController
    static class Api {
        private final Inventory inventory;

        Api(Inventory inventory) {
            this.inventory = inventory;
        }

        @PostMapping("/orders/{shop}")
        @PreAuthorize("!@banned.contains(authentication.name)")
        @Idempotent(name = "order")
        ResponseEntity<?> order(
                @RequestBody Order order, @RequestHeader HttpHeaders headers, Principal user, Locale locale) {
            return ResponseEntity.created(URI.create("/orders/" + RUNS.incrementAndGet()))
                    .header("Set-Cookie", "cart=secret")
                    .header("X-Tag", "a", "b")
                    .body(order);
        }

        @PostMapping("/broken")
        @Idempotent(name = "broken")
        String broken() {
            return "broken " + RUNS.incrementAndGet();
        }

        @GetMapping("/visit")
        void visit(HttpSession session) {}

        @PostMapping("/status")
        @Idempotent(name = "status", anonymous = true)
        ResponseEntity<byte[]> status(@RequestBody int status) {
            return ResponseEntity.status(status).body(new byte[] {(byte) 0xff, 0, (byte) RUNS.incrementAndGet()});
        }

        @PostMapping("/accepted")
        @ResponseStatus(HttpStatus.ACCEPTED)
        @Idempotent(name = "accepted")
        void accepted() {
            RUNS.incrementAndGet();
        }

        @PostMapping("/slow")
        @Idempotent(name = "slow", waitTime = "0")
        String slow() throws InterruptedException {
            RUNS.incrementAndGet();
            SLOW.acquire();
            return "完成";
        }

        @PostMapping("/reserve")
        @ResponseStatus(HttpStatus.CREATED)
        @Idempotent(name = "reserve-handler")
        int reserve(@RequestBody Order order) {
            return inventory.reserve(order.sku());
        }

        @PostMapping("/doomed")
        @Idempotent(name = "doomed")
        ResponseEntity<String> doomed() {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    throw new ResponseStatusException(HttpStatus.BAD_GATEWAY);
                }
            });
            return ResponseEntity.created(URI.create("/doomed/1")).body("created");
        }

        @PostMapping("/upload")
        @Idempotent(name = "upload")
        String upload(@RequestParam MultipartFile file) throws IOException {
            return new String(file.getBytes(), UTF_8) + RUNS.incrementAndGet();
        }

        @PostMapping("/raw")
        @Idempotent(name = "raw")
        String raw(HttpServletRequest request) {
            return request.getParameter("street") + RUNS.incrementAndGet();
        }

        @PostMapping("/comments")
        @IdempotentSubmit(name = "comment")
        String comment(@RequestBody String text) {
            return text + RUNS.incrementAndGet();
        }

        @GetMapping("/session")
        void session(HttpSession session) {}
    }

    @Controller
    static class Forms {
        @PostMapping("/checkout")
        @IdempotentToken(name = "checkout")
        String checkout(@ModelAttribute Address address, BindingResult errors, RedirectAttributes redirect) {
            if (address.street().isEmpty()) {
                errors.reject("empty");
                return "redirect:/form";
            }
            redirect.addAttribute("id", RUNS.incrementAndGet());
            return "redirect:/orders/{id}";
        }
    }
}
