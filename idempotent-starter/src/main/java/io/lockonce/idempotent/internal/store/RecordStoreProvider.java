package io.lockonce.idempotent.internal.store;

import org.jspecify.annotations.Nullable;

/** A bean that offers one kind of store. If no store is named, the first default in the beans' order is used. */
public interface RecordStoreProvider {

    /** The bean that owns the open stores. It must be destroyed before the beans that a store connects through. */
    String OWNER_BEAN = "lockonceIdempotencyStores";

    /** Returns the name that the setting and the annotations choose this store by, in lower case. */
    String name();

    /** Tells whether the store may be used without being named. */
    boolean isDefault();

    /**
     * Opens the store, or returns null if the application lacks a library or a bean for it.
     *
     * @throws IllegalArgumentException if a setting is wrong
     */
    @Nullable
    RecordStore open();

    /** Says where the open store is, for the log, as " at host:port". It may be empty, and has no password. */
    default String address() {
        return "";
    }

    /** Returns a sentence that tells the user how to get this store. */
    String instructions();
}
