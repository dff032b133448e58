package io.lockonce.support.messaging.rocketmq;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageExt;
import org.junit.jupiter.api.Test;

class SentMessageTest {

    /** The client sends back any message whose stamp is older than the consume timeout, which is a minute at least. */
    @Test
    void restoringAMessageDoesNotSetItsConsumeTimeoutBack() {
        MessageExt message = new MessageExt();
        message.setKeys("sent");
        MessageAccessor.setConsumeStartTimeStamp(message, "1");
        SentMessage sent = new SentMessage(message);
        long latestTry = System.currentTimeMillis();
        MessageAccessor.setConsumeStartTimeStamp(message, String.valueOf(latestTry));
        message.setKeys("changed");

        sent.restore();

        assertThat(message.getKeys()).isEqualTo("sent");
        assertThat(Long.parseLong(MessageAccessor.getConsumeStartTimeStamp(message)))
                .isGreaterThanOrEqualTo(latestTry);
    }
}
