package __mutandis;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.security.CodeSource;

/** The folder that holds a copy of the project. It is found from this class's own location. */
final class Home {
    private Home() {}

    static File file(String name) throws IOException {
        try {
            // A class on the boot class path has no source.
            CodeSource source = Home.class.getProtectionDomain().getCodeSource();
            File code = new File((source != null ? source.getLocation() : Home.class.getResource("Home.class")).toURI());
            for (File folder = code; folder != null; folder = folder.getParentFile()) {
                if (new File(folder, name).isFile()) {
                    return new File(folder, name);
                }
            }
            throw new IOException("there is no " + name + " above " + code);
        } catch (URISyntaxException cause) {
            throw new IOException(cause);
        }
    }
}
