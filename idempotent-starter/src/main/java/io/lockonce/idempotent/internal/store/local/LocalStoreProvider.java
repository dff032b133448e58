package io.lockonce.idempotent.internal.store.local;

import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import org.springframework.context.annotation.Configuration;

/** Offers the {@code local} store. */
@Configuration(proxyBeanMethods = false)
final class LocalStoreProvider implements RecordStoreProvider {

    @Override
    public String name() {
        return "local";
    }

    @Override
    public boolean isDefault() {
        return false;
    }

    @Override
    public String instructions() {
        return "For one JVM's memory, set lockonce.idempotent.store=local.";
    }

    @Override
    public RecordStore open() {
        return new LocalRecordStore(System::nanoTime);
    }
}
