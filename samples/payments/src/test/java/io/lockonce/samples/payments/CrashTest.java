package io.lockonce.samples.payments;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.DatabaseServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The short form of the demo: one kill, which hits every kill point. */
class CrashTest {

    private static final long SEED = 1;

    @AutoClose
    private static final DatabaseServer POSTGRES = DatabaseServer.postgres();

    @Test
    void theBooksAgreeWithAProviderThatTakesKeys() throws Exception {
        assertThat(new PaymentsDemo(SEED, 1, 45, true).run(POSTGRES, true)).isEmpty();
    }

    @Test
    void theBooksAgreeWithAProviderThatTakesNoKeys() throws Exception {
        assertThat(new PaymentsDemo(SEED, 1, 45, true).run(POSTGRES, false)).isEmpty();
    }

    @Test
    void theSameChecksFailWithStepsSwitchedOff() throws Exception {
        assertThat(new PaymentsDemo(SEED, 1, 45, false).run(POSTGRES, false))
                .contains("the ledgers agree to the cent", "nobody is charged twice", "the stock adds up");
    }
}
