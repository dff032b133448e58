package io.lockonce.samples.payments;

record Receipt(String order, String charge, long cents) {}
