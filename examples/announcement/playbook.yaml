title: A short announcement
inputs:
  news:
    question: What is the news?
    default: The Riverside Bakery will open on Sundays from 9 to 1, starting in March.
