package io.lockonce.faults;

import java.util.List;

/** The running servers of one backend. */
interface Servers extends AutoCloseable {

    /** Returns what {@link Backend#connect} takes. */
    String address();

    /** Returns the faults of the servers themselves. */
    List<InjectableFault> faults();

    /** Returns whatever holds or awaits a lock. */
    List<String> locks();

    /** Returns how many entries of any kind the store has. */
    long size();

    @Override
    void close();
}
