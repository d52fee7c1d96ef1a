package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import shop.post.Parcel;

class ChargeCheck {
    @Test
    void readsTheBuildsProperties() {
        assertEquals("EUR 30", System.getProperty("shop.currency") + " " + Charge.taxed(10));
    }

    @Test
    void usesAMockOfAFinalClass() {
        Parcel.Tariff tariff = mock(Parcel.Tariff.class);
        when(tariff.perGram()).thenReturn(2);
        Parcel parcel = Parcel.builder().grams(8).build();
        assertEquals(30, parcel.postage(tariff) + parcel.getLayers() + Parcel.HANDLING);
    }

    @Test
    @Tag("slow")
    void tagged() {
        assertEquals(9, Charge.onlyInTaggedTests(3));
    }

    @Test
    void named() {
        assertEquals(12, Charge.onlyInOneMethod(3));
    }
}
