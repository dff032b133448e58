package io.lockonce.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** Its state is not under a version, so that nothing but Lockonce keeps an old one from being written back. */
@Entity
public class Parcel {
    @Id
    public long id;

    public String status = "NEW";
    public String note;
}
