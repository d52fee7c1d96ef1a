package ng;

import org.testng.IInvokedMethod;
import org.testng.IInvokedMethodListener;
import org.testng.ITestResult;

/** Fails a test that has only noted its failure. */
public class SoftChecks implements IInvokedMethodListener {
    static boolean hasFailed;

    @Override public void afterInvocation(IInvokedMethod method, ITestResult result) {
        if (hasFailed) {
            result.setStatus(ITestResult.FAILURE);
        }
        hasFailed = false;
    }
}
