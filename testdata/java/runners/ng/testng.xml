<!DOCTYPE suite SYSTEM "https://testng.org/testng-1.0.dtd">
<suite name="chosen">
  <test name="fast">
    <groups><run><exclude name="slow"/></run></groups>
    <classes>
      <class name="ng.PlainTest"><methods><exclude name="dependent"/></methods></class>
      <class name="ng.HiddenTest"/>
    </classes>
  </test>
</suite>
