package io.lockonce.compatibility;

import io.lockonce.compatibility.Payments.Receipt;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import java.math.BigDecimal;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** Handlers that carry the annotations themselves, so that their responses are recorded. */
@Controller
class IdempotentHandlers {

    private final Work work;

    IdempotentHandlers(Work work) {
        this.work = work;
    }

    @PostMapping("/handlers/client-key")
    @Idempotent(name = "client-key")
    ResponseEntity<Receipt> clientKey(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/client-key-leased")
    @Idempotent(name = "client-key-leased", transactional = false)
    ResponseEntity<Receipt> leasedClientKey(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/anonymous")
    @Idempotent(name = "anonymous", anonymous = true)
    ResponseEntity<Receipt> anonymous(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/token")
    @IdempotentToken(name = "token")
    ResponseEntity<Receipt> token(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/token-leased")
    @IdempotentToken(name = "token-leased", transactional = false)
    ResponseEntity<Receipt> leasedToken(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/submit")
    @IdempotentSubmit(name = "submit", window = "1h")
    ResponseEntity<Receipt> submit(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/submit-leased")
    @IdempotentSubmit(name = "submit-leased", window = "1h", transactional = false)
    ResponseEntity<Receipt> leasedSubmit(@RequestParam BigDecimal amount) {
        return created(amount);
    }

    @PostMapping("/handlers/async")
    @Idempotent(name = "async", transactional = false)
    CompletableFuture<ResponseEntity<Receipt>> async(@RequestParam BigDecimal amount) {
        return CompletableFuture.completedFuture(created(amount));
    }

    @PostMapping("/handlers/binary")
    @Idempotent(name = "binary")
    ResponseEntity<byte[]> binary() {
        work.run();
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_OCTET_STREAM)
                .body(new byte[] {0, -1, '\n', '\n', -128, 127});
    }

    @PostMapping("/handlers/map")
    @Idempotent(name = "map")
    @ResponseBody
    Map<String, String> map(@RequestBody Map<String, Object> changes) {
        return Map.of("序号", work.run());
    }

    @PostMapping("/handlers/file")
    @Idempotent(name = "file")
    @ResponseBody
    String file(@RequestParam MultipartFile file) {
        return work.run();
    }

    @PostMapping("/handlers/header")
    @Idempotent(name = "header")
    @ResponseBody
    String header(@RequestHeader("X-Account") String account, @RequestParam BigDecimal amount) {
        return work.run();
    }

    @PostMapping("/handlers/redirect")
    @IdempotentToken(name = "redirect")
    String redirect(RedirectAttributes attributes) {
        work.run();
        attributes.addAttribute("order", "7").addFlashAttribute("notice", "Thank you");
        return "redirect:/thanks";
    }

    @PostMapping("/thanks")
    @ResponseBody
    String thanks(Model model) {
        return String.valueOf(model.getAttribute("notice"));
    }

    private ResponseEntity<Receipt> created(BigDecimal amount) {
        return ResponseEntity.created(URI.create("/receipts/7")).body(Payments.receipt(work, amount));
    }
}
